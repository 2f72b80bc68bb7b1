def cached(requests_by_url, url):
    # ok: request-without-timeout
    return requests_by_url.get(url)
