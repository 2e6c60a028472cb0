"""The results table of Murata and Kawahara, "Time-aware COMET" (LREC-COLING 2024)."""

NOTE = (
    "From Murata and Kawahara (LREC-COLING 2024), not measured here. Their COMETs learnt from far "
    "larger graphs, and they name no BERTScore layer, so compare the order of the systems and not "
    "the values."
)
# By language and system: GEN-REF, INNER, Pearson, Spearman, log-Pearson and valid.
RESULTS = {
    "en": {
        "TaCOMET (XL)": (0.918, 0.924, 0.052, 0.389, 0.369, 0.767),
        "Scratch (XL)": (0.917, 0.925, 0.019, 0.387, 0.370, 0.799),
        "COMET (XL)": (0.906, 0.972, 0.034, 0.091, 0.094, 0.737),
    },
    "ja": {
        "TaCOMET (XL)": (0.754, 0.763, 0.065, 0.473, 0.458, 0.784),
        "Scratch (XL)": (0.752, 0.760, 0.049, 0.467, 0.454, 0.771),
        "COMET (XL)": (0.569, 0.818, 0.026, 0.154, 0.153, 0.722),
        "TaCOMET (small)": (0.605, 0.715, 0.131, 0.450, 0.438, 0.682),
        "Scratch (small)": (0.604, 0.711, -0.008, 0.467, 0.444, 0.640),
        "COMET (small)": (0.571, 0.873, 0.022, 0.062, 0.059, 0.344),
    },
}
