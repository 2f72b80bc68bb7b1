def rank(model, pages):
    # ok: no-eval
    model.eval()
    # ok: no-eval
    seconds_a_day = eval("24 * 60 * 60")
    return sorted(pages, key=lambda page: model(page.age / seconds_a_day))
