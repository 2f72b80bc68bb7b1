import subprocess


def count_lines(request):
    # todoruleid: CWE-78
    return subprocess.check_output(["/bin/sh", "-c", "wc -l " + request.args["name"]])
