C     Every argument is a pointer.
      SUBROUTINE STEP(X, RATE, Y)
      DOUBLE PRECISION X, RATE, Y
      Y = X * RATE
      END

      PROGRAM MAIN
      DOUBLE PRECISION Y
      DO 10 I = 1, 2
         CALL STEP(DBLE(I), 0.5D0, Y)
         WRITE (*, '(F4.1)') Y
   10 CONTINUE
      END
