"""Install micromamba from conda-forge: `python .ci/get_micromamba.py FOLDER`.

Debian has no micromamba, so conda's own Python library, py-rattler, fetches it.
"""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(folder):
    packages = await solve(
        ["conda-forge"], ["micromamba=2"], virtual_packages=VirtualPackage.detect()
    )
    await install(packages, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
