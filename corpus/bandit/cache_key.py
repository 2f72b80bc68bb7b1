import hashlib


def key(url):
    # ok: CWE-327
    return hashlib.md5(url.encode(), usedforsecurity=False).hexdigest()
