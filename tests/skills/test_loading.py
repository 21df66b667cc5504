import gzip
import os
import stat
import struct
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallygate import skills
from tallygate.core.errors import Refusal
from tallygate.skills import Bundle, archives
from tallygate.skills.review import MAX_SHOWN_CHARACTERS, changes
from tallygate.skills.tree import MAX_BYTES, MAX_ENTRIES, MAX_FILES
from tests.skills.support import INSTRUCTIONS, files_of, tarred, write, zipped

FILES = files_of(more={"scripts/count.py": "print(1)\n", "références/é 1.md": "x"})
packers = pytest.mark.parametrize("pack", [zipped, tarred])


def refusal_of(archive):
    with pytest.raises(Refusal) as refused:
        skills.unpack(archive)
    return refused.value.code


@packers
@pytest.mark.parametrize("prefix", ["", "./", "notes/", "repo-main/skills/notes/"])
def test_an_archive_gives_what_its_folder_does(tmp_path, pack, prefix):
    litter = {"__MACOSX/._SKILL.md": b"x", f"{prefix}.DS_Store": b"x", f"{prefix}.git/HEAD": b"x"}
    bundle = skills.unpack(pack({prefix + path: content for path, content in FILES.items()} | litter))
    assert bundle.files == FILES
    assert bundle.digest == skills.read(write(tmp_path, FILES)).digest


def test_a_zip_from_powershell_is_read():
    assert (
        skills.unpack(zipped({path.replace("/", "\\"): data for path, data in FILES.items()})).files == FILES
    )


@packers
@pytest.mark.parametrize("name", ["../x", "a/../../x", "/tmp/x", "..\\x", "C:/x", "a/.. /x", ".git/../../x"])
def test_a_path_that_escapes_is_refused(pack, name):
    assert refusal_of(pack(FILES | {name: b""})) == "path_escape"


@packers
@pytest.mark.parametrize(
    "name",
    ["./SKILL.md", "skill.MD", "SKILL.md.", "Scripts/a.py", "scripts", "SKILL.md/a", "re\u0301férences/a"],
)
def test_names_that_a_file_system_could_confuse_are_refused(pack, name):
    assert refusal_of(pack(FILES | {name: b""})) == "duplicate_name"


@packers
@pytest.mark.parametrize("name", ["a\nb", "a\u202eb", "a" * 256])
def test_a_name_that_cannot_be_shown_is_refused(pack, name):
    assert refusal_of(pack(FILES | {name: b""})) == "bad_name"


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE, tarfile.FIFOTYPE])
def test_a_link_or_a_device_in_a_tar_is_refused(kind):
    entry = tarfile.TarInfo("other")
    entry.type, entry.linkname = kind, "SKILL.md"
    assert refusal_of(tarred(FILES, entry)) == "not_a_file"


def test_a_link_in_a_zip_is_refused():
    link = zipfile.ZipInfo("other")
    link.external_attr = stat.S_IFLNK << 16
    assert refusal_of(zipped(FILES | {link: b"SKILL.md"})) == "not_a_file"


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("scripts")])
def test_a_link_or_a_pipe_in_a_folder_is_refused(tmp_path, make):
    make(write(tmp_path, FILES) / "other")
    with pytest.raises(Refusal, match="'other' is a link"):
        skills.read(tmp_path)


@packers
def test_the_limits_hold(pack):
    assert (
        refusal_of(pack(FILES | {"a": bytes(MAX_BYTES // 2), "b": bytes(MAX_BYTES // 2)}))
        == "skill_too_large"
    )
    assert refusal_of(pack(FILES | {f"f{n}": b"" for n in range(MAX_FILES)})) == "too_many_files"


def test_what_is_left_out_is_bounded_too():
    assert refusal_of(zipped(FILES | {f".git/{n}": b"" for n in range(MAX_ENTRIES)})) == "too_many_files"


def test_a_stream_that_expands_to_ten_gigabytes_is_not_read_to_its_end():
    assert refusal_of(tarred(FILES) + gzip.compress(bytes(2**20)) * 10_000) == "skill_too_large"


def test_a_zip_cannot_understate_a_size():
    archive = zipped(FILES | {"a": bytes(1_000_000)})
    assert (
        refusal_of(archive.replace(struct.pack("<I", 1_000_000), struct.pack("<I", 9))) == "invalid_archive"
    )


def test_a_method_that_cannot_be_bounded_is_refused():
    assert refusal_of(zipped(FILES, zipfile.ZIP_BZIP2)) == "unreadable_file"


def test_an_archive_of_two_skills_is_refused():
    assert refusal_of(zipped({f"{name}/SKILL.md": INSTRUCTIONS for name in "ab"})) == "invalid_skill"


_ZIP, _TAR = archives.pack("notes", FILES), gzip.decompress(tarred(FILES))


@given(st.booleans(), st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 255)), max_size=4))
def test_a_damaged_archive_is_read_or_refused(as_zip, damage):
    archive = bytearray(_ZIP if as_zip else _TAR)
    for place, value in damage:
        archive[place % len(archive)] = value
    try:
        assert "SKILL.md" in skills.unpack(bytes(archive) if as_zip else gzip.compress(archive)).files
    except Refusal as refusal:
        assert refusal.status == 400


def test_the_digest_covers_every_byte_and_path_but_not_the_manifest():
    digest = Bundle(FILES).digest
    assert Bundle(FILES | {"scripts/count.py": b"print(2)\n"}).digest != digest
    assert Bundle({path.replace("count", "sum"): data for path, data in FILES.items()}).digest != digest
    assert Bundle(FILES | {skills.MANIFEST: b"version: 1.10"}).digest == digest
    assert Bundle(FILES | {skills.MANIFEST: b"version: 1.10"}).manifest().version == "1.10"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + INSTRUCTIONS,
        INSTRUCTIONS.replace("\n", "\r\n"),
        INSTRUCTIONS.replace("\n", "\r"),
        INSTRUCTIONS.replace("\n", "  \n"),
        "\n\n" + INSTRUCTIONS,
        INSTRUCTIONS.replace("Tidies meeting", ">-\n  Tidies\n  meeting"),
        "---\n# Ours\nname: 'notes'\ndescription: \"Tidies meeting notes.\" # see: the wiki\n---",
    ],
)
def test_front_matter_is_read_as_people_save_it(text):
    found = Bundle({"SKILL.md": text.encode()}).front_matter()
    assert found == {"name": "notes", "description": "Tidies meeting notes."}


def test_front_matter_keeps_what_was_meant():
    text = "---\nname: a\ndescription: Use when: asked\nm: {day: 2027-01-02, n: 2, on: yes, x: true}\n---\n"
    found = Bundle({"SKILL.md": text.encode()}).front_matter()
    assert found["description"] == "Use when: asked"
    assert found["m"] == {"day": "2027-01-02", "n": 2, "on": "yes", "x": True}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (INSTRUCTIONS.replace("description: ", "description:\xa0").encode(), "no-break spaces"),
        (b"# Notes", "does not start with front matter"),
        (INSTRUCTIONS.encode("utf-16"), "save the file as UTF-8"),
        (b"---\nname: My Notes\ndescription: d\n---", "'My Notes' is not a skill's name"),
        (b"---\nname: a\n---", "no `description`"),
        (b"---\nname: a\nname: b\n---", "SKILL.md:3: this key is set twice"),
        (b"---\nname: &a a\ndescription: *a\n---", "SKILL.md:3: .* aliases"),
        (b"---\nname: a\n\tdescription: d\n---", "SKILL.md:3: .* not valid YAML"),
        (b"---\nname: " + b"[" * 40 + b"]" * 40 + b"\n---", "nested deeper"),
        (b'---\nname: a\ndescription: "\\ud800"\n---', "not a character"),
    ],
)
def test_bad_front_matter_is_refused_with_its_cause(content, message):
    with pytest.raises(Refusal, match=message):
        Bundle({"SKILL.md": content}).front_matter()


def test_neither_padding_nor_a_stray_byte_hides_a_script_from_its_review():
    more = {"a.md": "x" * (MAX_SHOWN_CHARACTERS - 10), "z.sh": b"echo hidden # \xff\0"}
    lines = changes(Bundle({}), Bundle(files_of(more=more)))
    assert lines[0] == " == SKILL.md"
    assert "+echo hidden # \\xff<U+0000>" in lines
    assert lines[-2:] == [" == a.md", "+(too long to show: read it in the skill's archive)"]
