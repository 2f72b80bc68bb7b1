def preview(request):
    scope = {}
    # ruleid: CWE-95
    exec(request.form["snippet"], scope)
    return scope.get("result")
