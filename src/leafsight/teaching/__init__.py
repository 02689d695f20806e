"""Teaching a model new crops, places and corrections, without PyTorch."""
