phasm_add_part(explore campaign.c confine.c crew.c design.c detach.c guide.c influence.c
    logbook.c sobol.c
    space.c USES engine store optics base)
