import requests


def invoice(number):
    # ruleid: CWE-295
    return requests.get(f"https://billing.example.com/{number}", verify=False, timeout=10)


def status():
    # ok: CWE-295
    return requests.get("https://billing.example.com/status", verify="company-ca.pem", timeout=10)
