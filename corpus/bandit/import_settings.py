import yaml


def from_upload(upload):
    # ruleid: CWE-502
    return yaml.load(upload.read(), Loader=yaml.Loader)


def defaults(text):
    # ok: CWE-502
    return yaml.safe_load(text)
