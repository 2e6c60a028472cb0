import babi
import torch

from models_ml.trip.memory import EntityMemory


def test_networks_run_side_by_side_follow_the_papers_equations_one_by_one():
    torch.manual_seed(0)
    memory = EntityMemory(5, networks=2)
    for slopes in (memory.write_slopes, memory.read_slopes):
        slopes.data.uniform_()
    sentences, keys, queries = (
        torch.randn(2, 3, 4, 5),
        torch.randn(2, 1, 6, 5),
        torch.randn(2, 3, 5),
    )
    answers = memory.answer(queries, memory(sentences, keys)[:, :, -1])

    def prelu(x, slopes):
        return torch.where(x > 0, x, slopes[5:] * x)

    cells = []
    for w in keys[1, 0]:
        h = w
        for s in sentences[1, 2]:
            candidate = h @ memory.U[1] + w @ memory.V[1] + s @ memory.W[1]
            h = h + torch.sigmoid(s @ h + s @ w) * prelu(candidate, memory.write_slopes)
            h = h / h.norm()
        cells.append(h)
    q, h = queries[1, 2], torch.stack(cells)
    expected = prelu(q + (h @ q).softmax(0) @ h @ memory.H[1], memory.read_slopes)
    torch.testing.assert_close(answers[1, 2], expected)


def test_it_learns_where_people_are_in_babi(public_data):
    stories = babi.read_task(public_data / "babi" / "en", 1, "train")
    assert babi.trained(stories[:180], seed=0, epochs=20).accuracy(stories[180:]) > 0.9
