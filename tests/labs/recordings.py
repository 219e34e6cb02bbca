"""What a recording's page holds, read back without the package's help."""

import base64
import gzip
import json
import re


def contents(html):
    """The unpacked data of each recording or figure in a page."""
    found = re.findall(r'data-packed="([A-Za-z0-9+/=]+)"', html)
    return [json.loads(gzip.decompress(base64.b64decode(each))) for each in found]


def stills(html, take=0):
    """Each frame of the page's last recording, with its panels and state as values."""
    data = contents(html)[-1]
    texts = data["texts"]

    def panel(parts):
        if isinstance(parts, list):
            return [json.loads(texts[i]) for i in parts]
        return None if parts is None else texts[parts]

    return [
        {name: json.loads(texts[i]) for name, i in still["state"].items()}
        | {"panels": {key: panel(parts) for key, parts in still["panels"].items()}}
        for still in data["takes"][take]
    ]


def statuses(html):
    return [still["status"] for still in stills(html)]
