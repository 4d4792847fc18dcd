import pytest
import torch

from partwhole.compute import devices


def operands(size, models):
    generator = torch.Generator().manual_seed(0)
    shapes = [(models, size, 100), (models, 100, 300), (models, 300), (models, size, 300)]
    return [torch.randn(shape, generator=generator) for shape in shapes]


def check_products(size, models=2):
    a, b, bias, total = operands(size, models)
    expected = total + a @ b
    devices.add_product_(total, a, b)
    torch.testing.assert_close(total, expected, atol=1e-4, rtol=0)
    found = devices.product(a, b, bias)
    torch.testing.assert_close(found, a @ b + bias[:, None], atol=1e-4, rtol=0)


def test_small_products():
    check_products(3)


@pytest.mark.skipif(not devices.USES_ONEDNN, reason="needs AVX-512 and a tested torch")
@pytest.mark.parametrize("models", [1, 2])
def test_large_products_take_onednn(models, monkeypatch):
    calls, real = [], devices._onednn
    monkeypatch.setattr(devices, "_onednn", lambda *given: calls.append(1) or real(*given))
    check_products(128, models)
    assert len(calls) == 2 * models


def test_items_made_ahead_come_in_order_and_so_does_an_error():
    def items():
        yield from range(3)
        raise MemoryError

    assert list(devices.one_ahead(iter(range(5)))) == list(range(5))
    ahead = devices.one_ahead(items())
    assert [next(ahead) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(MemoryError):
        next(ahead)
