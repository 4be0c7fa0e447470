"""Made-up pages, PDFs and Office files, written byte by byte."""

import io
import random
import zipfile

_WORDS = "harbour ledger copper signal meadow turbine orchard lantern quarry ribbon valley engine marble pilot".split()  # noqa: SIM905
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" '
    'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" '
    'xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart" '
    f'xmlns:m="{_OFFICE}/math" xmlns:r="{_OFFICE}/relationships"'
)


def prose(seed, sentences=30):
    pick = random.Random(seed).choice
    return " ".join(f"The {' '.join(pick(_WORDS) for _ in range(9))} was counted." for _ in range(sentences))


def article(title, text="", head=""):
    body = f"<article><h1>{title}</h1><p>{text or prose(title)}</p></article>"
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def drawn(x, y, text, size=10):
    escaped = text.replace("(", r"\(").replace(")", r"\)")
    return f"BT /F1 {size} Tf {x} {y} Td ({escaped}) Tj ET\n"


def column(x, top, lines, size=10):
    return [drawn(x, top - 1.2 * size * number, line, size) for number, line in enumerate(lines)]


SCANNED = ["q 600 0 0 780 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"]


def pdf(*pages):
    """Each page is a list of drawing commands. The font is Courier: a character is 0.6 of the size wide."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>",
    ]
    for number, commands in enumerate(pages):
        content = "".join(commands)
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >> "
            f"/Contents {5 + 2 * number} 0 R >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode("cp1252")


def part(tag, inner):
    return f"<{tag} {_NAMESPACES}>{inner}</{tag}>"


def links(**targets):
    """Each keyword is a link's id; without its digits, it is the link's kind as well."""
    entries = (
        f'<Relationship Id="{name}" Type="{_OFFICE}/relationships/{name.rstrip("0123456789")}" Target="{target}"/>'
        for name, target in targets.items()
    )
    return f"<Relationships>{''.join(entries)}</Relationships>"


def package(main, parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {"_rels/.rels": links(officeDocument=main), **parts}.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def docx(body, **others):
    parts = {f"word/{kind}.xml": part(f"w:{kind}", inner) for kind, inner in others.items()}
    parts["word/_rels/document.xml.rels"] = links(**{kind: f"{kind}.xml" for kind in others})
    return package("word/document.xml", parts | {"word/document.xml": part("w:document", f"<w:body>{body}</w:body>")})
