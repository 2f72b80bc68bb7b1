import ssl


def context():
    result = ssl.create_default_context()
    result.check_hostname = False
    # todoruleid: CWE-295
    result.verify_mode = ssl.CERT_NONE
    return result
