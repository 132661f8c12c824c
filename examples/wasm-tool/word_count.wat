;; Counts the words of {"text":"…"}, and answers {"words":N}.
(module
  (memory (export "memory") 1)

  ;; There is one call to an instance, so the arguments simply get new pages.
  (func (export "alloc") (param $size i32) (result i32)
    (i32.shl (memory.grow (i32.add (i32.shr_u (local.get $size) (i32.const 16)) (i32.const 1))) (i32.const 16)))

  ;; The number is written backwards into the spaces.
  (data (i32.const 0) "{\"words\":          }\00")

  (func (export "tool_call") (param $at i32) (param $length i32) (result i32)
    (local $end i32) (local $words i32) (local $inWord i32) (local $isLetter i32) (local $digit i32)
    ;; Leave out {"text":" and "}.
    (local.set $end (i32.sub (i32.add (local.get $at) (local.get $length)) (i32.const 2)))
    (local.set $at (i32.add (local.get $at) (i32.const 9)))
    (loop $next
      (if (i32.lt_u (local.get $at) (local.get $end)) (then
        (local.set $isLetter (i32.ne (i32.load8_u (local.get $at)) (i32.const 32)))
        (local.set $words (i32.add (local.get $words) (i32.gt_u (local.get $isLetter) (local.get $inWord))))
        (local.set $inWord (local.get $isLetter))
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (br $next))))

    (local.set $digit (i32.const 18))
    (loop $digits
      (i32.store8 (local.get $digit) (i32.add (i32.const 48) (i32.rem_u (local.get $words) (i32.const 10))))
      (local.set $digit (i32.sub (local.get $digit) (i32.const 1)))
      (br_if $digits (local.tee $words (i32.div_u (local.get $words) (i32.const 10)))))
    (i32.const 0)))
