C     Steady temperatures in an oxide fuel pin, in the style of a reactor
C     code of the 1970s. The correlations are only illustrative.
C
C     QLIN    linear power, W/m                                    input
C     TCOOL   coolant temperature, K                               input
C     BURNUP  GWd/t                                                input
C     TEMP    centre, volume-mean and surface temperature, K      output
C     IERR    1 if the iteration failed, else 0                   output
C     /PIN/   pellet radius, gap, clad (m), film coefficient       input
C     /GAPOUT/ gap conductance, W/m2/K                            output
      SUBROUTINE FUELT(QLIN, TCOOL, BURNUP, TEMP, IERR)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      PARAMETER (NR = 60, PI = 3.141592653589793D0, SIGMA = 5.67D-8)
      DIMENSION TEMP(3), T(0:NR)
      COMMON /PIN/ RFUEL, GAP, CLAD, HFILM
      COMMON /GAPOUT/ HGAP
C
      RIN = RFUEL + GAP
      ROUT = RIN + CLAD
      TCLAD = TCOOL + QLIN/(2*PI)*(1/(ROUT*HFILM) + LOG(ROUT/RIN)/17)
      DO 10 I = 0, NR
         T(I) = TCLAD
   10 CONTINUE
      TMEAN = TCLAD
      IERR = 0
      DO 30 ITER = 1, 200
C        The hot pellet narrows the gap, which helium and radiation cross.
         WIDTH = MAX(GAP - 1.0D-5*RFUEL*(TMEAN - TCLAD), 0D0) + 1.0D-5
         HGAP = 2.64D-3*((T(NR) + TCLAD)/2)**0.71D0/WIDTH
     &        + 0.7D0*SIGMA*(T(NR)**2 + TCLAD**2)*(T(NR) + TCLAD)
         CENTRE = T(0)
         T(NR) = TCLAD + QLIN/(2*PI*RFUEL*HGAP)
C        Inwards through rings of equal area.
         TMEAN = 0
         DO 20 I = NR, 1, -1
            TRING = (T(I) + T(I-1))/2
            COND = 1/(0.0375D0 + 2.165D-4*TRING + 1.87D-3*BURNUP)
     &           + 4.715D9/TRING**2*EXP(-16361/TRING)
            T(I-1) = T(I) + QLIN/(4*PI*NR*COND)
            TMEAN = TMEAN + (T(I) + T(I-1))/(2*NR)
   20    CONTINUE
         IF (ABS(T(0) - CENTRE) .LT. 1.0D-3) GO TO 40
   30 CONTINUE
      IERR = 1
   40 TEMP(1) = T(0)
      TEMP(2) = TMEAN
      TEMP(3) = T(NR)
      RETURN
      END
