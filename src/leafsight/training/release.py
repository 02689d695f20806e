def release_model(run, corpus): pass
