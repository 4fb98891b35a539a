"""The table of languages."""

import re
import site
import sys

from knn_cli.judge.languages import go, java, python, rust
from knn_cli.judge.languages.language import Language, Pitfall, Tool, ending_of

GCC_PARTS = "bin lib lib64 libexec include *-linux-*"
JDK_PARTS = "bin lib conf release jre"
CC = Tool("CC", "cc", GCC_PARTS)
GCC_ARGUMENTS = (
    "-O2 -DONLINE_JUDGE -Wno-narrowing -Wreturn-type -iquote{folders} -idirafter{folders} "
    "-o {out}/solution -pthread {sources}"
)
FOR_WINDOWS = rb"WIN32|WIN64|_MSC_VER"

C = Language(
    "C",
    (".c",),
    (CC,),
    compile="{CC} -xc " + GCC_ARGUMENTS + " -lm",
    run="{out}/solution",
    smallest_program=b"#include <stdio.h>\nint main() { return 0; }",
    entry_point=rb"\bmain\s*\(",
    input_sign=rb"scanf|cin\b|stdin|STDIN|getchar|gets|read\s*\(|mmap",
    names_used=re.compile(rb'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]*)').findall,
    includes_text=True,
    attachments=(".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc", ".tpp"),
    dialects=("", "-std=gnu11 -fpermissive", "-std=gnu89"),
    variables={
        "ASAN_OPTIONS": "detect_leaks=0:handle_abort=1:verify_asan_link_order=0",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    },
    debugging="-O1 -g -fsanitize=address,bounds,null,integer-divide-by-zero,return -fno-sanitize-recover=all",
    crashes=(r": runtime error: (.*)", r"ERROR: (\w+Sanitizer: [\w-]+)", r"(Assertion .* failed.*)"),
    telling_warning=r"warning: (no return statement|control reaches end|non-void function does not return)",
    pitfalls=(
        Pitfall(rb"%\d*I64[diux]", FOR_WINDOWS + rb"|%ll", "%I64d is Windows only; use %lld"),
        Pitfall(rb"\b__int64\b", FOR_WINDOWS, "__int64 is Windows only; use long long"),
        Pitfall(rb"\bscanf_s\b|stdafx\.h|pch\.h", FOR_WINDOWS, "this line needs Visual Studio"),
        Pitfall(rb"\bvoid\s+main\b", rb"\bint\s+main\b", "main must be an int, and return 0"),
        Pitfall(
            rb"\bfreopen\b", rb"ONLINE_JUDGE|#\s*ifdef", "freopen puts a file in place of stdin or stdout"
        ),
    ),
)
CPP = C._replace(
    name="C++",
    endings=(".cpp", ".cc", ".cxx", ".c++", ".C"),
    tools=(Tool("CXX", "c++", GCC_PARTS),),
    compile="{CXX} -xc++ " + GCC_ARGUMENTS + " -xc {companions} -lm",
    companions=C.endings,
    dialects=("", "-std=gnu++14", "-std=gnu++11", "-std=gnu++98", "-std=gnu++20"),
    crashes=(r"^terminate called after (throwing an instance of '.*')\n(?:  what\(\):  (.*))?", *C.crashes),
)
WHERE_IS_PYTHON = (
    "import site, sys; packages = [path for path in sys.path if path.endswith('-packages')]; "
    "print(sys.executable, sys.base_prefix + '/lib', site.USER_SITE, *packages, sep='\\n')"
)
PYTHON = Language(
    "Python",
    (".py", ".py3"),
    (Tool("PYTHON", sys.executable, "lib lib64 pyvenv.cfg", ("-I", "-c", WHERE_IS_PYTHON)),),
    compile="{PYTHON} -I -S -m py_compile {main}",
    run="{PYTHON} {start}",
    smallest_program=b"",
    entry_point=rb"\b__name__\b",
    input_sign=rb"\binput\s*[(,)\n]|fileinput|stdin|(open|read|fstat|FileIO)\(\s*0",
    comments=python.COMMENTS,
    is_script=True,
    names_used=python.imported_names,
    # A library's idle threads would spin, and their time would count.
    variables={"OMP_NUM_THREADS": "1", "PYTHONUSERBASE": site.getuserbase(), "PYTHONPATH": "{roots}"},
    time_factor=3,
    memory_allowance_mb=128,
    find_start=python.script_or_module,
    save_as=python.path_that_hides_nothing,
    crashes=(r'(?s:.*)^  File ".*", line \d+.*\n(?:[ \t].*\n)*(\w[\w.]*(?::.*)?)$', r"^Sorry: (.*)"),
    out_of_memory=r"^[\w.]*MemoryError",
    has_innermost_frame_last=True,
)
JAVA = Language(
    "Java",
    (".java",),
    (Tool("JAVAC", "javac", JDK_PARTS), Tool("JAVA", "java", JDK_PARTS)),
    compile="{JAVAC} -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -nowarn -proc:none "
    "-d {out} {sources}",
    # Left alone, the machine would size its heap by the computer's memory, and grow it instead of collecting
    # garbage. A small young generation leaves the rest of the heap to one large array.
    run="{JAVA} -Xmx{heap_mb}m -Xmn24m -Xss{stack_kb}k -XX:+UseSerialGC -XX:-UsePerfData -Djava.io.tmpdir=. "
    "-DONLINE_JUDGE=true -cp {out} {start}",
    smallest_program=b"class Main { public static void main(String[] words) {} }",
    entry_point=rb"\bvoid\s+main\s*\(",
    input_sign=rb"\.in\b|System\.\*|stdin|console|IO\.readln",
    names_used=re.compile(rb"\b[A-Z]\w*(?=\s*[.(<])").findall,
    dialects=("-encoding UTF-8", "-encoding GB18030", "-encoding ISO-8859-1"),
    wrong_dialect="unmappable character",
    time_factor=2,
    memory_allowance_mb=128,
    save_as=java.path_for_class,
    find_start=java.main_class,
    crashes=(r'^Exception in thread ".*?" (.*)',),
    out_of_memory=r"^Exception.*java\.lang\.OutOfMemoryError",
)
RUSTC_COMMAND = "{RUSTC} -O -Awarnings --error-format=short"
RUST = Language(
    "Rust",
    (".rs",),
    (Tool("RUSTC", "rustc", "lib", ("--print", "sysroot")), CC),
    compile=RUSTC_COMMAND + " --crate-name=solution -L{out} --extern={library_name} -o {out}/solution {main}",
    compile_library=RUSTC_COMMAND + " --crate-type=lib --crate-name={library_name} --out-dir={out} {library}",
    find_library=rust.cargo_library,
    attachments=(".toml",),
    run="{out}/solution",
    smallest_program=b"fn main() {}",
    entry_point=rb"\bfn\s+main\s*\(",
    input_sign=rb"stdin|from_raw_fd",
    names_used=re.compile(rb"\bmod\s+(\w+)\s*;").findall,
    dialects=("--edition=2021", "--edition=2015", "--edition=2024"),
    crashes=(r"^thread '.*panicked at (?:'(.*)', .*|.*\n(.*))", r"^thread '.* (has overflowed its stack)"),
    out_of_memory=r"^memory allocation of \d+ bytes failed",
)
GO = Language(
    "Go",
    (".go",),
    (Tool("GO", "go", "bin lib pkg src go.env VERSION", ("env", "GOROOT")),),
    compile="{GO} build -buildvcs=false -o {out}/solution {siblings}",
    run="{out}/solution",
    smallest_program=b"package main\nfunc main() {}",
    entry_point=rb"\bfunc\s+main\s*\(",
    input_sign=rb"[Ss]tdin|Scan",
    attachments=(".mod",),
    variables={"CGO_ENABLED": "0", "GOPROXY": "off", "GOTOOLCHAIN": "local", "GOMEMLIMIT": "{heap_mb}MiB"},
    memory_allowance_mb=32,
    save_as=go.buildable_path,
    crashes=(r"^(panic: .*)", r"^(fatal error: .*)"),
    out_of_memory=r"^fatal error: .*out of memory",
)
JAVASCRIPT = Language(
    "JavaScript",
    (".js", ".mjs", ".cjs"),
    (Tool("NODE", "node", "lib", ("-p", "process.execPath")),),
    compile="{NODE} --check {main}",
    run="{NODE} --max-old-space-size={heap_mb} --stack-size={stack_kb} {main_path}",
    smallest_program=b"",
    entry_point=rb"\brequire\.main\b",
    input_sign=rb"stdin|(Sync\(|readFile\(|fd:)\s*0\b",
    is_script=True,
    names_used=re.compile(rb"""\b(?:require|import|from)[ (]*["'`](\.[^"'`\n]*)""").findall,
    attachments=(".json",),
    time_factor=2,
    memory_allowance_mb=160,
    crashes=(r"^(\w*Error(?: \[\w+\])?: .*)",),
    out_of_memory=r"^FATAL ERROR: .*out of memory",
)

LANGUAGES = [C, CPP, PYTHON, JAVA, RUST, GO, JAVASCRIPT]
LANGUAGE_NAMES = ", ".join(language.name for language in LANGUAGES[:-1]) + f" or {LANGUAGES[-1].name}"
_BY_ENDING = {ending: language for language in LANGUAGES for ending in language.endings}


def language_of(path: str) -> Language | None:
    """Return the language that the file's ending stands for, if any."""
    return _BY_ENDING.get(ending_of(path))
