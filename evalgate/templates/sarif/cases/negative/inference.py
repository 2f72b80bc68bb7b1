def predict(model, batch):
    model.eval()
    return model(batch)
