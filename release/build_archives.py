#!/usr/bin/env python3
"""Builds the release archive of each target into target/archives.

The host's archive uses profile-guided optimization, which needs `llvm-profdata` (`rustup component add llvm-tools`).
The environment variable CARGO names a replacement for `cargo`, such as a wrapper that cross-links.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET_DIRECTORY = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
PACKAGES = ["-p", "hlslc", "-p", "hlslc-dxcompiler"]
PROGRAMS = ["hlslc", "hlslc-run"]
DOCUMENTS = ["README.md", "CHANGELOG.md", "LICENSE", "docs", "integrations/cmake", "integrations/msbuild"]
# The example shaders resemble real ones more than the file tests do, so they get more weight in the profile.
EXAMPLE_REPETITION_COUNT = 40


def query_rustc(*arguments: str) -> str:
    return subprocess.run(["rustc", *arguments], check=True, capture_output=True, text=True).stdout.strip()


def run_cargo_build(target: str, rust_flags: list[str], *arguments: str) -> Path:
    """Builds in release mode, and returns the directory of the artifacts."""
    environment = dict(os.environ)
    if rust_flags:
        environment["CARGO_ENCODED_RUSTFLAGS"] = "\x1f".join(rust_flags)
    # A wrapper can select the target itself, so the environment passes it.
    environment["CARGO_BUILD_TARGET"] = target
    command = [os.environ.get("CARGO", "cargo"), "build", "--locked", "--release", *arguments]
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    return TARGET_DIRECTORY / target / "release"


def get_executable_name(name: str, target: str) -> str:
    return f"{name}.exe" if "windows" in target else name


def write_example_jobs(directory: Path) -> Path:
    """Returns a job list that compiles each job of the shaders in `directory` for both targets."""
    lines: list[str] = []
    for path in sorted(directory.glob("*.hlsl")):
        for flags in re.findall(r"(?m)^// hlslc: (-T \w+(?: -E \w+)?)$", path.read_text(encoding="utf-8")):
            for target_flags in ["", "-spirv -fspv-target-env=vulkan1.3"]:
                lines.append(f"{flags} {target_flags} {path.name} -Fo out/{len(lines)}\n")
    job_list = directory / "jobs.txt"
    job_list.write_text("".join(lines), encoding="utf-8")
    return job_list


def write_file_test_jobs(directory: Path) -> Path:
    """Writes each case of the file tests into `directory`, and returns a job list that compiles them for both targets."""
    lines: list[str] = []
    include_directory = (ROOT / "tests/filetests/include").as_posix()
    for path in sorted((ROOT / "tests/filetests").rglob("*.hlsl")):
        shared_text, *cases = re.split(r"(?m)^//--- .*$", path.read_text(encoding="utf-8"))
        for case in cases or [""]:
            profile = re.search(r"-T ?(\w+_6_\d)", case + shared_text)
            if profile:
                source_name = f"{len(lines)}.hlsl"
                (directory / source_name).write_text(shared_text + case, encoding="utf-8")
                for target_flag in ["", "-spirv"]:
                    flags = f'-T {profile[1]} {target_flag} -I "{include_directory}"'
                    lines.append(f"{flags} {source_name} -Fo out/{len(lines)}\n")
    job_list = directory / "jobs.txt"
    job_list.write_text("".join(lines), encoding="utf-8")
    return job_list


def collect_profile(target: str, job_lists: list[Path], directory: Path) -> Path:
    """Builds an instrumented compiler, runs it on the training jobs, and returns the merged profile."""
    tool_directory = Path(query_rustc("--print", "target-libdir")).parent / "bin"
    profdata = shutil.which("llvm-profdata", path=os.pathsep.join([str(tool_directory), os.environ["PATH"]]))
    if not profdata:
        raise SystemExit("llvm-profdata was not found; run `rustup component add llvm-tools`, or pass --no-pgo")
    raw_directory = directory / "raw"
    # Symbol names depend on the features, so this build selects the same packages as the final one.
    artifacts = run_cargo_build(target, [f"-Cprofile-generate={raw_directory}"], *PACKAGES, "--bin", "hlslc")
    compiler = artifacts / get_executable_name("hlslc", target)
    examples = shutil.copytree(ROOT / "shaders", directory / "shaders")
    for job_list in [write_example_jobs(examples)] * EXAMPLE_REPETITION_COUNT + job_lists:
        subprocess.run([compiler, "build", job_list, "--force"], check=True, capture_output=True)
    # Many file tests are invalid on purpose, so this build fails.
    subprocess.run([compiler, "build", write_file_test_jobs(directory)], check=False, capture_output=True)
    profile = directory / "hlslc.profdata"
    subprocess.run([profdata, "merge", "-o", profile, raw_directory], check=True)
    return profile


def list_binaries(target: str) -> dict[str, str]:
    """Maps each binary's path in the archive to its name among the artifacts."""
    binaries = {f"bin/{get_executable_name(name, target)}": get_executable_name(name, target) for name in PROGRAMS}
    binaries[f"bin/{get_executable_name('dxc', target)}"] = get_executable_name("hlslc", target)
    if "windows" in target:
        import_library = "dxcompiler.dll.lib" if target.endswith("msvc") else "libdxcompiler.dll.a"
        return binaries | {"bin/dxcompiler.dll": "dxcompiler.dll", "lib/dxcompiler.lib": import_library}
    library = "libdxcompiler.dylib" if "apple" in target else "libdxcompiler.so"
    return binaries | {f"lib/{library}": library}


def write_archive(target: str, artifacts: Path, directory: Path) -> str:
    manifest = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))
    name = f"hlslc-{manifest['workspace']['package']['version']}-{target}"
    files = {path: artifacts / artifact for path, artifact in list_binaries(target).items()}
    files |= {path: ROOT / path for path in DOCUMENTS}
    for path, source in files.items():
        destination = directory / name / path
        destination.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, destination)
        else:
            shutil.copy2(source, destination)
    archive_format = "zip" if "windows" in target else "gztar"
    return shutil.make_archive(str(TARGET_DIRECTORY / "archives" / name), archive_format, directory, name)


def main() -> None:
    host = query_rustc("--print", "host-tuple")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", default=[host], help="Rust target tuples; the default is the host")
    parser.add_argument("--no-pgo", action="store_true", help="skip profile-guided optimization")
    parser.add_argument("--train", type=Path, action="append", default=[], help="also train on this job list")
    options = parser.parse_args()
    for target in options.targets:
        with tempfile.TemporaryDirectory() as directory:
            rust_flags = []
            if target == host and not options.no_pgo:
                rust_flags.append(f"-Cprofile-use={collect_profile(target, options.train, Path(directory))}")
            print(write_archive(target, run_cargo_build(target, rust_flags, *PACKAGES), Path(directory)))


if __name__ == "__main__":
    main()
