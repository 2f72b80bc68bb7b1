import tempfile


def by_name(data):
    # ruleid: CWE-377
    path = tempfile.mktemp()
    with open(path, "wb") as file:
        file.write(data)
    return path


def by_handle(data):
    # ok: CWE-377
    with tempfile.NamedTemporaryFile(delete=False) as file:
        file.write(data)
    return file.name
