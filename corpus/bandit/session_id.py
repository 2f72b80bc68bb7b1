import secrets


def new_session_id():
    # ok: CWE-330
    return secrets.token_urlsafe(32)
