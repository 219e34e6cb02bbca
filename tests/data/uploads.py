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
