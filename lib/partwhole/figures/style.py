"""One look for every figure, and one colour for each model and condition."""

import plotly.colors
import plotly.graph_objects as go

# Okabe and Ito's colours, which colour-blind readers can tell apart, on light and dark pages.
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#1f82c0",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
GREY, PURPLE, GRID = "#8c8c8c", "#7f62c9", "rgba(140,140,140,0.22)"
SEQUENCE = [BLUE, ORANGE, GREEN, PINK, RED, SKY, PURPLE]
NAMES = {"tp": "TP", "srn": "SRN", "gru": "GRU"}
NAMES |= {"gru-no-reset": "no reset gate", "gru-no-update": "no update gate"}
COLOURS = {
    **{"TP": BLUE, "standard": ORANGE, "GRU": GREEN, "SRN": RED, "paper": PINK},
    **{"no reset gate": SKY, "no update gate": ORANGE, "accuracy": SKY, "direction": PURPLE},
    **dict.fromkeys(["ours, split held fixed", "pairing"], ORANGE),
    **dict.fromkeys(["trained", "matched", "ours"], PURPLE),
    **dict.fromkeys(["untrained", "unmatched", "shuffled result", "random"], GREY),
}
CONFIG = {"responsive": True, "displayModeBar": False, "showSendToCloud": False}

_AXIS = {"gridcolor": GRID, "zerolinecolor": GREY, "automargin": True, "title_standoff": 8}
TEMPLATE = go.layout.Template(
    layout={
        "colorway": SEQUENCE,
        "colorscale": {"sequential": plotly.colors.sequential.Viridis[2:]},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#777"},
        "margin": {"l": 8, "r": 8, "t": 30, "b": 8},
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "x": 0},
        "hovermode": "closest",
        "dragmode": False,  # so that a finger on a figure scrolls the page
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
)


def tint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
