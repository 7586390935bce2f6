from placer.core.loops import quickest


def double(number):
    return 2 * number


def test_many_small_calls_get_the_compiled_loop_too():
    chosen = [quickest(double, 4, 10) for _ in range(4)]
    assert [loop is double for loop in chosen] == [True, True, False, False]
    assert chosen[-1](21) == 42
