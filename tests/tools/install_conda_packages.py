"""Installs conda-forge packages with py-rattler. Usage: install_conda_packages.py PREFIX PACKAGE..."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve  # type: ignore[import-not-found, unused-ignore]


async def install_packages(prefix: str, packages: list[str]) -> None:
    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install_packages(sys.argv[1], sys.argv[2:]))
