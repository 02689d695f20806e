import drawn
import pytest


@pytest.fixture
def trip(tmp_path):
    """Makes photos from {"block/plant": "rust healthy"}. "dark" tells nothing; "cut" is damaged."""

    def make(plants, name="trip", positions=()):
        for number, (place, conditions) in enumerate(plants.items()):
            (tmp_path / name / place).mkdir(parents=True, exist_ok=True)
            for index, condition in enumerate(conditions.split()):
                leaf = drawn.leaf(
                    "apple___" + condition.replace("dark", "rust").replace("cut", "rust"), 900
                )
                leaf = leaf.point(lambda level: level // 40) if condition == "dark" else leaf
                position = positions[number] if number < len(positions) else None
                content = drawn.tagged(leaf, "PNG", position, "2026:05:04 10:11:12")
                file = tmp_path / name / place / f"IMG_{index}.png"
                file.write_bytes(content[:200] if condition == "cut" else content)
        return tmp_path / name

    return make
