"""Small documents, with text that is seen and text that is not."""

from io import BytesIO

import docx
import pypdfium2 as pdfium
from docx.enum.style import WD_STYLE_TYPE
from docx.shared import Pt, RGBColor


def pdf(*pages, face="/Subtype /Type1 /BaseFont /Helvetica"):
    """Each page is given as its content stream. PDFium makes the missing table of offsets itself."""
    font = f"/Resources << /Font << /F << /Type /Font {face} >> >> >>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    for stream in pages:
        objects += [
            f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] {font} /Contents {len(objects) + 2} 0 R>>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer << /Root 1 0 R >>\n%%EOF".encode()


def line(text, y, *, x=50, size=12, state=""):
    return f"q BT {state} /F {size} Tf {x} {y} Td ({text}) Tj ET Q "


def scan_of(data):
    bitmap = pdfium.PdfDocument(data)[0].render(scale=2)
    scanned, output = pdfium.PdfDocument.new(), BytesIO()
    page, image = scanned.new_page(600, 800), pdfium.PdfImage.new(scanned)
    image.set_bitmap(bitmap)
    image.set_matrix(pdfium.PdfMatrix().scale(600, 800))
    page.insert_obj(image)
    page.gen_content()
    scanned.save(output)
    return output.getvalue()


def word():
    document, output = docx.Document(), BytesIO()
    document.add_heading("Refunds", 1)
    document.styles.add_style("Quiet", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    document.styles.add_style("Aside", WD_STYLE_TYPE.CHARACTER).base_style = document.styles["Quiet"]
    document.add_paragraph("五天 to pay.").add_run("vanished").font.hidden = True
    document.add_paragraph().add_run("white").font.color.rgb = RGBColor(255, 255, 254)
    document.add_paragraph().add_run("tiny").font.size = Pt(1)
    document.add_paragraph().add_run("inherited", "Aside")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Limit", "500"), strict=True):
        cell.text = text
    document.sections[0].footer.paragraphs[0].text = "Issued by finance"
    document.save(output)
    return output.getvalue()
