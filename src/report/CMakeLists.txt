phasm_add_part(report
    baselines.c html.c json.c numbers.c page.c page_calls.c page_costs.c page_outputs.c plot.c
    report.c statistics.c style.c
    USES learn store optics base)
