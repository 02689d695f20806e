import torch

from leafsight.training.soap import BETAS, STEPS_PER_BASIS, Soap


def descend(optimizer_for, gradients):
    weight = torch.ones_like(gradients[0], requires_grad=True)
    optimizer = optimizer_for([{"params": [weight], "weight_decay": 0.1}])
    for weight.grad in gradients:
        optimizer.step()
    return weight, optimizer.state[weight]


def test_it_is_adamw_until_the_basis_first_turns():
    torch.manual_seed(0)
    gradients = torch.randn(STEPS_PER_BASIS, 6, 2, 3, 3)
    soap, _ = descend(lambda groups: Soap(groups, 0.01), gradients)
    adamw, _ = descend(lambda groups: torch.optim.AdamW(groups, 0.01, BETAS), gradients)
    torch.testing.assert_close(soap, adamw)


def test_the_basis_finds_the_gradients_main_direction():
    torch.manual_seed(0)
    main = torch.nn.functional.normalize(torch.randn(8), dim=0)
    gradients = torch.randn(200, 8, 5) + 6 * main[:, None] * torch.randn(200, 1, 5)
    _, state = descend(lambda groups: Soap(groups, 0.01), gradients)
    assert abs(state["rows"][:, 0] @ main) > 0.99
    torch.testing.assert_close(state["rows"].T @ state["rows"], torch.eye(8))
    assert state["square"][0].min() > 10 * state["square"][1:].max()
