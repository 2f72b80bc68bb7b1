import ast


def parse(request):
    # ok: CWE-95
    return ast.literal_eval(request.args["point"])
