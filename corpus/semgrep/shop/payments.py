import requests
from requests import post


def rates():
    # ruleid: request-without-timeout
    return requests.get("https://pay.example.com/rates").json()


def charge(order):
    # ruleid: request-without-timeout
    return post("https://pay.example.com/charges", json=order)


def refund(order):
    # ok: request-without-timeout
    return requests.post("https://pay.example.com/refunds", json=order, timeout=10)
