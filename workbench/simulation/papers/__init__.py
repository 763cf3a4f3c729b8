"""The experiments of the FSAL and EAPC papers."""
