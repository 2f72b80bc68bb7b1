def predict(model, batch):
    # ok: CWE-95
    model.eval()
    return model(batch)
