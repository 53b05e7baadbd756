"""Draws the ratios as bars, each with a mark at its target."""

_LEFT, _WIDTH, _ROW = 290, 380, 30


def chart(rows):
    """`rows` are (name, ratio, target)."""
    scale = _WIDTH / max(figure for _, *figures in rows for figure in figures)
    parts = []
    for number, (name, ratio, target) in enumerate(rows):
        y, end, mark = 44 + number * _ROW, _LEFT + ratio * scale, _LEFT + target * scale
        parts += [
            f'<text x="{_LEFT - 10}" y="{y + 14}" text-anchor="end">{name}</text>',
            f'<rect x="{_LEFT}" y="{y}" width="{end - _LEFT:.0f}" height="19" fill="#818cf8"/>',
            f'<rect x="{mark - 1:.0f}" y="{y - 3}" width="2" height="25"/>',
            f'<text x="{max(end, mark) + 8:.0f}" y="{y + 14}">{ratio:.1f}× of {target}×</text>',
        ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="790" height="{50 + len(rows) * _ROW}"'
            ' font-family="sans-serif" font-size="14">',
            '<rect width="100%" height="100%" fill="white"/>',
            '<text x="16" y="24" font-weight="bold">'
            "Times faster than the better of LangGraph and DBOS. The mark is the target.</text>",
            *parts,
            "</svg>\n",
        ]
    )
