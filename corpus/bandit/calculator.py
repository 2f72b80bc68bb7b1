def calculate(request):
    # ruleid: CWE-95
    return eval(request.args["formula"])
