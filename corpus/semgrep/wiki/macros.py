def expand(page):
    # ruleid: no-eval
    return eval(page.macro)


def expand_sum(page):
    # ruleid: no-eval
    return eval("sum([" + page.cells + "])")
