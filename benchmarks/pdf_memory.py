"""Peak memory and time of capturing a 300-page PDF of two dense columns.

Run: python benchmarks/pdf_memory.py [PDF]    (on Linux or macOS; a given PDF is repeated to 300 pages)
"""

import resource
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]

from made_files import column, pdf, prose  # noqa: E402

PAGES = 300


def write_pdf(path):
    if len(sys.argv) > 1:
        import pypdfium2

        original, repeated = pypdfium2.PdfDocument(sys.argv[1]), pypdfium2.PdfDocument.new()
        while len(repeated) < PAGES:
            repeated.import_pages(original, list(range(min(len(original), PAGES - len(repeated)))))
        repeated.save(path)
        return
    texts = (textwrap.wrap(prose(number, 90), 48) for number in range(PAGES))
    path.write_bytes(pdf(*(column(50, 750, lines[:70], 8) + column(320, 750, lines[70:140], 8) for lines in texts)))


def peak_megabytes(who):
    return resource.getrusage(who).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(path):
    from deep_research.services.fetch import capture_file

    started = time.perf_counter()
    document = capture_file(path)
    seconds, reader = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    own, child = peak_megabytes(resource.RUSAGE_SELF), peak_megabytes(resource.RUSAGE_CHILDREN)
    print(
        f"{document.details['pages']} pages, {len(document.text):,} characters: {own + child:.0f} MB "
        f"({own:.0f} in deep, {child:.0f} in its reader), {seconds:.1f} s ({reader.ru_utime:.1f} s of CPU)"
    )


def main():
    if sys.argv[1:2] == ["--measure"]:
        measure(Path(sys.argv[2]))
        return
    with tempfile.TemporaryDirectory() as folder:
        write_pdf(path := Path(folder, "long.pdf"))
        subprocess.run([sys.executable, __file__, "--measure", path], check=True)  # without the memory of making it


if __name__ == "__main__":
    main()
