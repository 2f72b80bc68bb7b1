import requests


def fetch(url):
    # ruleid: request-without-timeout
    return requests.get(url, timeout=None).text


def fetch_all(urls):
    with requests.Session() as session:
        # todoruleid: request-without-timeout
        return [session.get(url).text for url in urls]
