/* Seeded properties of the command's parsers, with regular expressions as the model. */
#include "cli/cli.h"
#include "support/check.h"
#include "support/random.h"

#include <inttypes.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 20000, UNTOUCHED = 777777, TEXT_SIZE = 128 };

static char printed[1024];
static FILE *real_stderr, *catcher;

static void start_listening(void) {
    memset(printed, 0, sizeof printed);
    real_stderr = stderr;
    stderr = catcher = fmemopen(printed, sizeof printed - 1, "w");
}

/* A refusal is one line that names the cause; otherwise there is silence. */
static void expect_verdict(const char *text, bool accepted, bool valid, const char *cause) {
    stderr = real_stderr;
    CHECK(fclose(catcher) == 0);
    if (accepted != valid) {
        FAIL("'%s' was %s", text, accepted ? "accepted" : "refused");
    }
    if (accepted) {
        assert_string_equal(printed, "");
    } else {
        CHECK_CONTAINS(printed, cause);
        CHECK(strchr(printed, '\n') == printed + strlen(printed) - 1);
    }
}

static void random_text(rng *random, char text[TEXT_SIZE]) {
    static const char *const pieces[] = {"0",
                                         "1",
                                         "7",
                                         "42",
                                         "640",
                                         "16384",
                                         "16385",
                                         "x",
                                         "x",
                                         "-",
                                         "+",
                                         ".",
                                         "e",
                                         "E-",
                                         " ",
                                         "\n",
                                         "0x",
                                         "inf",
                                         "nan",
                                         "%n",
                                         "\xff",
                                         ",",
                                         "X",
                                         "999",
                                         "1e9",
                                         "1x1",
                                         "9223372036854775807",
                                         "18446744073709551617",
                                         "4294967297"};
    char *end = text;
    *end = '\0';
    for (uint32_t left = rng_between(random, 0, 4); left > 0; left--) {
        end = stpcpy(end, pieces[rng_between(random, 0, COUNT_OF(pieces) - 1)]);
    }
}

/* `check` is told whether the text has the pattern's form, and gives whether it was accepted. */
static void try_texts(const char *pattern, bool (*check)(const char *text, bool well_formed)) {
    regex_t form;
    CHECK(regcomp(&form, pattern, REG_EXTENDED | REG_NOSUB) == 0);
    rng random = rng_seeded(pattern);
    int accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char text[TEXT_SIZE];
        random_text(&random, text);
        accepted += check(text, regexec(&form, text, 0, NULL, 0) == 0);
    }
    regfree(&form);
    assert_in_range(accepted, 50, ROUNDS - 50);
}

static bool check_integer(const char *text, bool well_formed) {
    long double exact = strtold(text, NULL);
    bool valid = well_formed && exact >= -42 && exact <= 16384;
    int64_t value = UNTOUCHED;
    start_listening();
    expect_verdict(text, cli_parse_integer("--n", text, -42, 16384, &value), valid, "--n takes");
    CHECK(value == (valid ? exact : UNTOUCHED));
    return valid;
}

static void integers_are_whole_decimals_in_range(void **state) {
    (void)state;
    try_texts("^[-+]?[0-9]+$", check_integer);
    int64_t value;
    CHECK(cli_parse_integer("--n", "9223372036854775807", 0, INT64_MAX, &value));
    start_listening();
    expect_verdict("2^63", cli_parse_integer("--n", "9223372036854775808", 0, INT64_MAX, &value),
                   false, "9223372036854775807");
}

static bool check_number(const char *text, bool well_formed) {
    double exact = strtod(text, NULL), value = UNTOUCHED;
    bool valid = well_formed && exact >= 0.1 && exact <= 1e9;
    start_listening();
    expect_verdict(text, cli_parse_number("--t", text, 0.1, 1e9, &value), valid, "--t takes");
    CHECK(value == (valid ? exact : UNTOUCHED));
    return valid;
}

static void numbers_are_finite_decimals_in_range(void **state) {
    (void)state;
    try_texts("^[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?$", check_number);
}

static double digits_value(const char *digits) {
    double value = 0;
    for (; *digits >= '0' && *digits <= '9'; digits++) {
        value = 10 * value + (*digits - '0');
    }
    return value;
}

static bool check_size(const char *text, bool well_formed) {
    double across = digits_value(text),
           down = well_formed ? digits_value(strchr(text, 'x') + 1) : 0;
    bool valid = fmin(across, down) >= 1 && fmax(across, down) <= 16384;
    uint32_t width = UNTOUCHED, height = UNTOUCHED;
    start_listening();
    expect_verdict(text, cli_parse_size("--s", text, &width, &height), valid, "--s takes");
    CHECK(width == (valid ? across : UNTOUCHED) && height == (valid ? down : UNTOUCHED));
    return valid;
}

static void sizes_are_two_sides_within_the_limit(void **state) {
    (void)state;
    try_texts("^[0-9]+x[0-9]+$", check_size);
}

static bool check_choice(const char *text, bool valid) {
    static const char *const choices[] = {"inf", "nan", "x", NULL};
    int index = UNTOUCHED;
    start_listening();
    expect_verdict(text, cli_parse_choice("--c", text, choices, &index), valid,
                   "--c takes inf, nan or x, not '");
    CHECK(valid ? strcmp(choices[index], text) == 0 : index == UNTOUCHED);
    return valid;
}

static void choices_match_whole_words(void **state) {
    (void)state;
    try_texts("^(inf|nan|x)$", check_choice);
    const char *route;
    CHECK(cli_parse_route("--route", "staged", &route) && strcmp(route, "staged") == 0);
    start_listening();
    expect_verdict("stage", cli_parse_route("--route", "stage", &route), false,
                   "auto, shared, mapped or staged");
}

static void a_bad_option_is_named(void **state) {
    (void)state;
    static const struct option known[] = {
        {"size", required_argument, NULL, 's'}, {"silent", no_argument, NULL, 'q'}, {0}};
    static const struct {
        char *word;
        const char *cause;
    } cases[] = {{"--size", "--size needs a value"},
                 {"--silent=1", "--silent takes no value"},
                 {"--si", "option '--si'"},
                 {"--loud", "option '--loud'"},
                 {"-z", "option '-z'"},
                 {"-zh", "option '-z'"}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        char *argv[] = {"play", "--silent", "operand", cases[i / 2].word, NULL};
        if (i % 2) {
            argv[2] = "--size=2";
        }
        optind = 0;
        int option;
        start_listening();
        do {
            option = cli_next_option(4, argv, known);
        } while (option != -1 && option != '?');
        expect_verdict(cases[i / 2].word, option != '?', false, cases[i / 2].cause);
    }
}

static void expect_json(const char *text, const char *expected) {
    json_t *string = cli_json_text(text);
    assert_string_equal(json_string_value(string), expected);
    json_decref(string);
}

/* jansson itself refuses whatever is not UTF-8. */
static void any_bytes_become_a_json_string(void **state) {
    (void)state;
    expect_json("caf\xc3\xa9 \"%s\"\n", "caf\xc3\xa9 \"%s\"\n");
    expect_json("caf\xe9.ts", "caf\xef\xbf\xbd.ts");
    CHECK(json_is_null(cli_json_text(NULL)));
    static const char bytes[] =
        "a.\x01\x80\x90\xa0\xbe\xbf\xc0\xc3\xe0\xed\xef\xf0\xf4\xf8\xfc\xff";
    rng random = rng_seeded("json text");
    for (int round = 0; round < ROUNDS; round++) {
        char text[8] = "";
        for (uint32_t i = rng_between(&random, 0, sizeof text - 1); i > 0; i--) {
            text[i - 1] = bytes[rng_between(&random, 0, sizeof bytes - 2)];
        }
        json_t *string = cli_json_text(text), *strict = json_string(text);
        CHECK(json_is_string(string));
        CHECK(strict ? json_equal(string, strict)
                     : strstr(json_string_value(string), "\xef\xbf\xbd") != NULL);
        json_decref(string);
        json_decref(strict);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_whole_decimals_in_range),
        cmocka_unit_test(numbers_are_finite_decimals_in_range),
        cmocka_unit_test(sizes_are_two_sides_within_the_limit),
        cmocka_unit_test(choices_match_whole_words),
        cmocka_unit_test(a_bad_option_is_named),
        cmocka_unit_test(any_bytes_become_a_json_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
