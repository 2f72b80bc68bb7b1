import random


def password_reset_code():
    # ruleid: CWE-330
    return f"{random.randrange(10**6):06}"
