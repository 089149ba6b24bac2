# Turns docs/cli.md into the man page, so that it is written once. Run with `cmake -P`, and
# with LOWDOWN, SOURCE, OUTPUT and VERSION defined.

file(READ ${SOURCE} text)

# The page's title gives way to the sections that a man page starts with.
string(REGEX REPLACE "^# [^\n]*\n+(.*)" "\\1" text "${text}")
string(PREPEND text "## NAME\n\nframepass - play and convert video, and test the hand-off from "
                    "CUDA or OpenCL to OpenGL\n\n## DESCRIPTION\n\n")
string(REPLACE "\n## " "\n# " text "\n${text}")

# A terminal has room for lists, not tables, and cannot follow a link.
string(REGEX REPLACE "\n\\|[^\n]*\n\\|[-|]+\n" "\n" text "${text}")
string(REGEX REPLACE "\n\\| ([^|\n]*) \\| ([^\n]*) \\|" "\n\\1\n: \\2\n" text "${text}")
string(REGEX REPLACE "\\[([^]\n]*)\\]\\(([a-z]+\\.md)[^)]*\\)" "\\1 (docs/\\2)" text "${text}")
string(REGEX REPLACE "\\[([^]\n]*)\\]\\(#[^)]*\\)" "\\1" text "${text}")

file(WRITE ${OUTPUT}.md "${text}")
execute_process(
  COMMAND ${LOWDOWN} -s -Tman --out-no-smarty -Mtitle=FRAMEPASS -Msection=1
          "-Msource=framepass ${VERSION}" -o ${OUTPUT} ${OUTPUT}.md
  COMMAND_ERROR_IS_FATAL ANY)
