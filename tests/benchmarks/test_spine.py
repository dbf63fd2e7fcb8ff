from benchmarks import spine


async def test_a_plain_turn_takes_few_statements_and_transactions(ivy, clock):
    clock.tick = 0.1
    turn = await spine.sql_of_a_turn(ivy)

    assert turn.statements <= 90
    assert turn.writing == 5
