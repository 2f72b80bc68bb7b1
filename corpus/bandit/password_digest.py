import hashlib


def stored_form(password):
    # ruleid: CWE-327
    return hashlib.md5(password.encode()).hexdigest()
