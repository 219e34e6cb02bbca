"""Files in memory, as a lab hands them to the readers."""

import io


def upload(content, name="data.csv"):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


def written(write, name):
    """The file that ``write`` makes."""
    file = io.BytesIO()
    write(file)
    return upload(file.getvalue(), name)


def series_file(header, rows):
    """A CSV whose last column holds 0.5, 1.5, … 6.5 over and over, after each of ``rows``."""
    return upload("\n".join([header, *(f"{row},{n % 7}.5" for n, row in enumerate(rows))]))
