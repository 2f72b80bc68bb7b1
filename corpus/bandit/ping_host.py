import os


def ping(request):
    # ruleid: CWE-78
    return os.system("ping -c 1 " + request.args["host"])
