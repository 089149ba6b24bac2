"""What `play` and `convert` do with bad input, odd names and odd arguments."""

import json
import os
import random
import select
import socket

import pytest
import videos
from videos import converted, ffmpeg, need, write_mpeg2, write_numbered


@pytest.fixture(params=["play", "convert"])
def refusal(request, framepass, tmp_path):
    """Expects exit status 1 and no output file, and gives the line."""

    def refuse(*args, **options):
        before = set(tmp_path.iterdir())
        out = [tmp_path / "out.y4m"] if request.param == "convert" else []
        line = framepass.fails(1, request.param, *args, *out, **options)
        assert set(tmp_path.iterdir()) == before
        return line

    return refuse


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.mp4", b"", "is empty"),
        ("noise.mp4", random.Random(1).randbytes(5000), "cannot read"),
        ("notes.txt", b"A line of plain text.\n" * 100, "video"),
        ("header.y4m", b"YUV4MPEG2 W16 H16 F25:1 Ip C420\n", "no video that can be decoded"),
        ("wide.y4m", b"YUV4MPEG2 W16386 H2 F25:1 Ip C420\nFRAME\n", "limit of 16384"),
        ("huge.y4m", b"YUV4MPEG2 W60000 H60000 F25:1 Ip C420\nFRAME\n", "limit of 16384"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_a_bad_file_names_its_cause(refusal, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    line = refusal(tmp_path / name)
    assert name in line
    assert cause in line


def test_what_is_no_file_names_its_cause(refusal, tmp_path):
    assert "No such file" in refusal(tmp_path / "missing.mp4")
    assert "is a directory" in refusal(tmp_path)
    assert "standard input is empty" in refusal("-")


def test_a_piped_movie_with_its_index_at_the_end_names_its_cause(refusal, tmp_path):
    source = tmp_path / "in.mov"
    ffmpeg("-i", write_numbered(tmp_path / "in.y4m", 20), "-c:v", "rawvideo", "-pix_fmt", "uyvy422",
           source)  # fmt: skip
    with source.open("rb") as piped:
        assert "index at the end" in refusal("-", stdin=piped)


def test_sound_with_a_cover_picture_is_no_video(refusal, tmp_path):
    need("wav", "flac")
    ffmpeg("-i", videos.write_wav(tmp_path / "in.wav", 0.2, []), "-f", "lavfi",
           "-i", "testsrc2=d=0.04", "-map", 0, "-map", 1, "-c:v", "png",
           "-disposition:v", "attached_pic", tmp_path / "in.flac")  # fmt: skip
    assert "has no video" in refusal(tmp_path / "in.flac")


def test_the_sample_song_is_no_video(refusal, clips):
    assert "has no video" in refusal(clips / "field" / "cover-art.mp3")


def test_nvdec_without_cuda_says_why(refusal, tmp_path):
    source = write_mpeg2(tmp_path / "in.ts", 20)
    assert "NVDEC needs CUDA" in refusal("--decoder", "nvdec", "--compute", "cpu", source)


@pytest.mark.parametrize(
    "name",
    [
        "12:30 news",
        "pipe:0",
        "concat:a|b",
        "100%d %s",
        'it\'s "so" \\',
        "été 日本",
        "-dash",
        "a\nb",
    ],
)
def test_a_name_is_only_a_name(framepass, tmp_path, name):
    write_numbered(tmp_path / f"{name}.y4m", 4)
    result = framepass("convert", "--json", "--", f"{name}.y4m", f"{name}.mkv", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["input"], report["output"]) == (f"{name}.y4m", f"{name}.mkv")
    assert videos.decode(tmp_path / f"{name}.mkv").numbers == [0, 1, 2, 3]


def test_a_name_that_is_not_utf8_still_gives_json(framepass, tmp_path):
    source = write_numbered(tmp_path / os.fsdecode(b"caf\xe9.y4m"), 4)
    assert framepass.json("play", "--unpaced", source)["input"].endswith("caf\ufffd.y4m")


PLAYLISTS = {
    "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}/a.ts\n#EXT-X-ENDLIST\n",
    "master.m3u8": "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{url}/a.m3u8\n",
    "list.ffconcat": "ffconcat version 1.0\nfile '{url}/a.ts'\n",
    "list.mpd": '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static">'
    '<Period><AdaptationSet contentType="video"><Representation id="1" mimeType="video/mp4">'
    "<BaseURL>{url}/a.mp4</BaseURL></Representation></AdaptationSet></Period></MPD>",
}


@pytest.mark.parametrize("name", [*PLAYLISTS, None])
def test_no_url_is_opened(framepass, tmp_path, name):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        if name:
            (tmp_path / name).write_text(PLAYLISTS[name].format(url=url))
        direct = {"no_proxy": "*", "http_proxy": ""}
        framepass.fails(
            1, "convert", name or f"{url}/a.ts", "-", cwd=tmp_path, env=direct, timeout=20
        )
        assert not select.select([listener], [], [], 0)[0]


def test_a_playlist_of_local_files_plays(framepass, tmp_path):
    need("hls")
    write_mpeg2(tmp_path / "a.ts", 20)
    (tmp_path / "list.m3u8").write_text(PLAYLISTS["list.m3u8"].format(url="."))
    assert converted(framepass, tmp_path / "list.m3u8").numbers == list(range(20))


@pytest.mark.parametrize(
    "words",
    [
        "play a b",
        "play --frames 0",
        "play --rate 0",
        "play --rate 1/0",
        "play --size 10",
        "play --compute gpu",
        "play --filter blur=0",
        "play --filter gray,,edges",
        "play --input-format yuyv -",
        "play --input-format mjpeg",
        "convert a",
        "convert a b.avi",
        "convert --rate 50 a b.y4m",
        "convert --codec ffv1 a b.y4m",
        "convert --codec aac a b.mkv",
        "convert --json a -",
    ],
)
def test_bad_usage_exits_2(framepass, words):
    assert "--help" in framepass.fails(2, *words.split())


VALID = {
    "--deinterlace": ["off", "bob", "adaptive", "neural"],
    "--field-order": ["auto", "tff", "bff"],
    "--decoder": ["auto", "cpu", "nvdec"],
    "--compute": ["auto", "cuda", "opencl", "cpu"],
    "--filter": ["gray", "blur=3", "denoise,sharpen,mirror", "edges,edges"],
    "--size": ["1x1", "16384x16384"],
    "--program": ["1", "65535"],
}
OWN = {
    "play": {"--frames": ["1", "9223372036854775807"], "--rate": ["30", "29.97", "30000/1001"]},
    "convert": {"--rate": ["field", "frame"], "--input-rate": ["0.1", "1000"], "--codec": ["ffv1"]},
}


@pytest.mark.parametrize("command", OWN)
def test_random_arguments_are_taken_exactly_when_all_are_valid(framepass, tmp_path, command):
    """The input is missing, so arguments that are taken end in exit status 1."""
    chance = random.Random(command)
    options = VALID | OWN[command]
    for _ in range(16):
        pairs = [[name, chance.choice(options[name])] for name in chance.sample(list(options), 4)]
        spoiled = chance.choice([None, chance.choice(pairs)])
        if spoiled:
            at = chance.randrange(len(spoiled[1]) + 1)
            spoiled[1] = spoiled[1][:at] + chance.choice("%\n;é_'Z") + spoiled[1][at:]
        groups = [chance.choice([pair, ["=".join(pair)]]) for pair in pairs]
        groups.insert(chance.randrange(5), ["missing", "out.mkv"][: 1 + (command == "convert")])
        words = [word for group in groups for word in group]
        line = framepass.fails(2 if spoiled else 1, command, *words, cwd=tmp_path)
        assert (spoiled[0] if spoiled else "cannot open missing") in line, words
