import pytest

from binscan import Features, program_features
from tests.tools.binscan.elf_files import PAGE, Load, assemble, function, handmade, link, program

NEITHER = Features(uses_fs=False, uses_legacy_state=False)


@pytest.mark.parametrize(
    "body", ["mov rax, [fs:0]", "inc dword [fs:rbx]", "call [fs:16]", "fs movsb", "rdfsbase rax"]
)
def test_fs(tmp_path, body):
    path = program(tmp_path, f"mov rax, [0]\n{body}\nmov rax, [0]\ninc dword [rbx]")
    assert program_features(path) == Features(uses_fs=True, uses_legacy_state=False)


@pytest.mark.parametrize(
    "body",
    [
        "fld1",
        "fsin",
        "fnstcw [rax]",
        "fisttp dword [rax]",
        "fcmove st0, st1",
        "fwait",
        "emms",
        "femms",
        "movq mm0, rax",
        "paddq mm0, [rax]",
        "pshufb mm0, mm1",
        "cvtpi2ps xmm0, mm1",
        "movq2dq xmm0, mm1",
        "fxsave [rax]",
        "fxrstor64 [rax]",
        "iretq",
    ],
)
def test_legacy_state(tmp_path, body):
    path = program(tmp_path, body)
    assert program_features(path) == Features(uses_fs=False, uses_legacy_state=True)


@pytest.mark.parametrize("mnemonic", ["ldmxcsr", "vldmxcsr", "stmxcsr", "xsavec", "xrstor64"])
def test_mxcsr(tmp_path, mnemonic):
    path = program(tmp_path, f"{mnemonic} [rax]")
    assert program_features(path) == Features(False, False, uses_mxcsr=True)


def test_ordinary_code_uses_neither(tmp_path):
    body = """
        mov rax, [gs:0]
        mov eax, 0xe8d98b64     ; an FS prefix and fld1, but only as an immediate
        paddq xmm0, xmm1
        vaddps ymm0, ymm1, ymm2
        ret
    """
    assert program_features(program(tmp_path, body)) == NEITHER


@pytest.mark.parametrize("section", [".janus.crossing exec", ".rodata"])
def test_crossing_code_and_data_do_not_count(tmp_path, section):
    source = function("ret") + f"section {section}\nmov rax, [fs:0]\nfninit\n"
    assert program_features(link(assemble(tmp_path, source))) == NEITHER


def test_without_sections_the_segments_count(tmp_path):
    path = handmade(tmp_path / "bare", [Load(PAGE, PAGE, 2)], {PAGE: bytes.fromhex("d9e8")})
    assert program_features(path).uses_legacy_state
