"""Run the benchmarks, and rewrite their tables in docs/performance.md. Give names to run only some.

A script's output replaces what stands between ``<!-- NAME.py -->`` and ``<!-- end -->``.
"""

import re
import subprocess
import sys
from pathlib import Path

from scenarios import DATA

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
SECTION = r"(<!-- ({})\.py -->\n).*?(<!-- end -->)"

if __name__ == "__main__":
    known = [name for _, name, _ in re.findall(SECTION.format(r"\w+"), PAGE.read_text(), re.DOTALL)]
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"{unknown} is not among {known}")
    if not DATA.exists():
        sys.exit(f"the reference data is not in {DATA}, so the tables would lose rows")
    for name in sys.argv[1:] or known:
        print(f"running {name}", file=sys.stderr)
        output = subprocess.check_output([sys.executable, HERE / f"{name}.py"], text=True).strip()
        page = PAGE.read_text()
        section = re.search(SECTION.format(name), page, re.DOTALL)
        PAGE.write_text(f"{page[: section.end(1)]}\n{output}\n\n{page[section.start(3) :]}")
