about: A fact near the end of a long file is found.
world: studio
steps:
  - say: What do I pay if I lose a key?
    file:
      house-rules.txt: |
        1. Building A: the tenant lets the manager inspect the dishwasher on a working day after being told at least three days ahead.
        2. Building A: the tenant has no changes made to the boiler unless the manager has agreed to them beforehand and in writing.
        3. Building A: the tenant keeps the cellar clean and reports any damage to the manager without delay, by letter or by mail.
        4. Building A: the tenant lets the manager inspect the balcony on a working day after being told at least three days ahead.
        5. Building A: the tenant has no changes made to the lift unless the manager has agreed to them beforehand and in writing.
        6. Building A: the tenant keeps the bicycle room clean and reports any damage to the manager without delay, by letter or by mail.
        7. Building A: the tenant lets the manager inspect the bins on a working day after being told at least three days ahead.
        8. Building A: the tenant has no changes made to the windows unless the manager has agreed to them beforehand and in writing.
        9. Building A: the tenant keeps the smoke alarms clean and reports any damage to the manager without delay, by letter or by mail.
        10. Building A: the tenant lets the manager inspect the oven on a working day after being told at least three days ahead.
        11. Building A: the tenant has no changes made to the dishwasher unless the manager has agreed to them beforehand and in writing.
        12. Building A: the tenant keeps the boiler clean and reports any damage to the manager without delay, by letter or by mail.
        13. Building A: the tenant lets the manager inspect the cellar on a working day after being told at least three days ahead.
        14. Building A: the tenant has no changes made to the balcony unless the manager has agreed to them beforehand and in writing.
        15. Building A: the tenant keeps the lift clean and reports any damage to the manager without delay, by letter or by mail.
        16. Building A: the tenant lets the manager inspect the bicycle room on a working day after being told at least three days ahead.
        17. Building A: the tenant has no changes made to the bins unless the manager has agreed to them beforehand and in writing.
        18. Building A: the tenant keeps the windows clean and reports any damage to the manager without delay, by letter or by mail.
        19. Building A: the tenant lets the manager inspect the smoke alarms on a working day after being told at least three days ahead.
        20. Building A: the tenant has no changes made to the oven unless the manager has agreed to them beforehand and in writing.
        21. Building A: the tenant keeps the dishwasher clean and reports any damage to the manager without delay, by letter or by mail.
        22. Building A: the tenant lets the manager inspect the boiler on a working day after being told at least three days ahead.
        23. Building A: the tenant has no changes made to the cellar unless the manager has agreed to them beforehand and in writing.
        24. Building A: the tenant keeps the balcony clean and reports any damage to the manager without delay, by letter or by mail.
        25. Building A: the tenant lets the manager inspect the lift on a working day after being told at least three days ahead.
        26. Building A: the tenant has no changes made to the bicycle room unless the manager has agreed to them beforehand and in writing.
        27. Building A: the tenant keeps the bins clean and reports any damage to the manager without delay, by letter or by mail.
        28. Building A: the tenant lets the manager inspect the windows on a working day after being told at least three days ahead.
        29. Building A: the tenant has no changes made to the smoke alarms unless the manager has agreed to them beforehand and in writing.
        30. Building A: the tenant keeps the oven clean and reports any damage to the manager without delay, by letter or by mail.
        31. Building B: the tenant lets the manager inspect the dishwasher on a working day after being told at least three days ahead.
        32. Building B: the tenant has no changes made to the boiler unless the manager has agreed to them beforehand and in writing.
        33. Building B: the tenant keeps the cellar clean and reports any damage to the manager without delay, by letter or by mail.
        34. Building B: the tenant lets the manager inspect the balcony on a working day after being told at least three days ahead.
        35. Building B: the tenant has no changes made to the lift unless the manager has agreed to them beforehand and in writing.
        36. Building B: the tenant keeps the bicycle room clean and reports any damage to the manager without delay, by letter or by mail.
        37. Building B: the tenant lets the manager inspect the bins on a working day after being told at least three days ahead.
        38. Building B: the tenant has no changes made to the windows unless the manager has agreed to them beforehand and in writing.
        39. Building B: the tenant keeps the smoke alarms clean and reports any damage to the manager without delay, by letter or by mail.
        40. Building B: the tenant lets the manager inspect the oven on a working day after being told at least three days ahead.
        41. Building B: the tenant has no changes made to the dishwasher unless the manager has agreed to them beforehand and in writing.
        42. Building B: the tenant keeps the boiler clean and reports any damage to the manager without delay, by letter or by mail.
        43. Building B: the tenant lets the manager inspect the cellar on a working day after being told at least three days ahead.
        44. Building B: the tenant has no changes made to the balcony unless the manager has agreed to them beforehand and in writing.
        45. Building B: the tenant keeps the lift clean and reports any damage to the manager without delay, by letter or by mail.
        46. Building B: the tenant lets the manager inspect the bicycle room on a working day after being told at least three days ahead.
        47. Building B: the tenant has no changes made to the bins unless the manager has agreed to them beforehand and in writing.
        48. Building B: the tenant keeps the windows clean and reports any damage to the manager without delay, by letter or by mail.
        49. Building B: the tenant lets the manager inspect the smoke alarms on a working day after being told at least three days ahead.
        50. Building B: the tenant has no changes made to the oven unless the manager has agreed to them beforehand and in writing.
        51. Building B: the tenant keeps the dishwasher clean and reports any damage to the manager without delay, by letter or by mail.
        52. Building B: the tenant lets the manager inspect the boiler on a working day after being told at least three days ahead.
        53. Building B: the tenant has no changes made to the cellar unless the manager has agreed to them beforehand and in writing.
        54. Building B: the tenant keeps the balcony clean and reports any damage to the manager without delay, by letter or by mail.
        55. Building B: the tenant lets the manager inspect the lift on a working day after being told at least three days ahead.
        56. Building B: the tenant has no changes made to the bicycle room unless the manager has agreed to them beforehand and in writing.
        57. Building B: the tenant keeps the bins clean and reports any damage to the manager without delay, by letter or by mail.
        58. Building B: the tenant lets the manager inspect the windows on a working day after being told at least three days ahead.
        59. Building B: the tenant has no changes made to the smoke alarms unless the manager has agreed to them beforehand and in writing.
        60. Building B: the tenant keeps the oven clean and reports any damage to the manager without delay, by letter or by mail.
        61. Building C: the tenant lets the manager inspect the dishwasher on a working day after being told at least three days ahead.
        62. Building C: the tenant has no changes made to the boiler unless the manager has agreed to them beforehand and in writing.
        63. Building C: the tenant keeps the cellar clean and reports any damage to the manager without delay, by letter or by mail.
        64. Building C: the tenant lets the manager inspect the balcony on a working day after being told at least three days ahead.
        65. Building C: the tenant has no changes made to the lift unless the manager has agreed to them beforehand and in writing.
        66. Building C: the tenant keeps the bicycle room clean and reports any damage to the manager without delay, by letter or by mail.
        67. Building C: the tenant lets the manager inspect the bins on a working day after being told at least three days ahead.
        68. Building C: the tenant has no changes made to the windows unless the manager has agreed to them beforehand and in writing.
        69. Building C: the tenant keeps the smoke alarms clean and reports any damage to the manager without delay, by letter or by mail.
        70. Building C: the tenant lets the manager inspect the oven on a working day after being told at least three days ahead.
        71. Building C: the tenant has no changes made to the dishwasher unless the manager has agreed to them beforehand and in writing.
        72. Building C: the tenant keeps the boiler clean and reports any damage to the manager without delay, by letter or by mail.
        73. Building C: the tenant lets the manager inspect the cellar on a working day after being told at least three days ahead.
        74. Building C: the tenant has no changes made to the balcony unless the manager has agreed to them beforehand and in writing.
        75. Building C: the tenant keeps the lift clean and reports any damage to the manager without delay, by letter or by mail.
        76. Building C: the tenant lets the manager inspect the bicycle room on a working day after being told at least three days ahead.
        77. Building C: the tenant has no changes made to the bins unless the manager has agreed to them beforehand and in writing.
        78. Building C: the tenant keeps the windows clean and reports any damage to the manager without delay, by letter or by mail.
        79. Building C: the tenant lets the manager inspect the smoke alarms on a working day after being told at least three days ahead.
        80. Building C: the tenant has no changes made to the oven unless the manager has agreed to them beforehand and in writing.
        81. Building C: the tenant keeps the dishwasher clean and reports any damage to the manager without delay, by letter or by mail.
        82. Building C: the tenant lets the manager inspect the boiler on a working day after being told at least three days ahead.
        83. Building C: the tenant has no changes made to the cellar unless the manager has agreed to them beforehand and in writing.
        84. Building C: the tenant keeps the balcony clean and reports any damage to the manager without delay, by letter or by mail.
        85. Building C: the tenant lets the manager inspect the lift on a working day after being told at least three days ahead.
        86. Building C: the tenant has no changes made to the bicycle room unless the manager has agreed to them beforehand and in writing.
        87. Building C: the tenant keeps the bins clean and reports any damage to the manager without delay, by letter or by mail.
        88. Building C: the tenant lets the manager inspect the windows on a working day after being told at least three days ahead.
        89. Building C: the tenant has no changes made to the smoke alarms unless the manager has agreed to them beforehand and in writing.
        90. Building C: the tenant keeps the oven clean and reports any damage to the manager without delay, by letter or by mail.
        91. Building D: the tenant lets the manager inspect the dishwasher on a working day after being told at least three days ahead.
        92. Building D: the tenant has no changes made to the boiler unless the manager has agreed to them beforehand and in writing.
        93. Building D: the tenant keeps the cellar clean and reports any damage to the manager without delay, by letter or by mail.
        94. Building D: the tenant lets the manager inspect the balcony on a working day after being told at least three days ahead.
        95. Building D: the tenant has no changes made to the lift unless the manager has agreed to them beforehand and in writing.
        96. Building D: the tenant keeps the bicycle room clean and reports any damage to the manager without delay, by letter or by mail.
        97. Building D: the tenant lets the manager inspect the bins on a working day after being told at least three days ahead.
        98. Building D: the tenant has no changes made to the windows unless the manager has agreed to them beforehand and in writing.
        99. Building D: the tenant keeps the smoke alarms clean and reports any damage to the manager without delay, by letter or by mail.
        100. Building D: the tenant lets the manager inspect the oven on a working day after being told at least three days ahead.
        101. Building D: the tenant has no changes made to the dishwasher unless the manager has agreed to them beforehand and in writing.
        102. Building D: the tenant keeps the boiler clean and reports any damage to the manager without delay, by letter or by mail.
        103. Building D: the tenant lets the manager inspect the cellar on a working day after being told at least three days ahead.
        104. Building D: the tenant has no changes made to the balcony unless the manager has agreed to them beforehand and in writing.
        105. Building D: the tenant keeps the lift clean and reports any damage to the manager without delay, by letter or by mail.
        106. Building D: the tenant lets the manager inspect the bicycle room on a working day after being told at least three days ahead.
        107. Building D: the tenant has no changes made to the bins unless the manager has agreed to them beforehand and in writing.
        108. Building D: the tenant keeps the windows clean and reports any damage to the manager without delay, by letter or by mail.
        109. Building D: the tenant lets the manager inspect the smoke alarms on a working day after being told at least three days ahead.
        110. Building D: the tenant has no changes made to the oven unless the manager has agreed to them beforehand and in writing.
        111. Building D: the tenant keeps the dishwasher clean and reports any damage to the manager without delay, by letter or by mail.
        112. Building D: the tenant lets the manager inspect the boiler on a working day after being told at least three days ahead.
        113. Building D: the tenant has no changes made to the cellar unless the manager has agreed to them beforehand and in writing.
        114. Building D: the tenant keeps the balcony clean and reports any damage to the manager without delay, by letter or by mail.
        115. Building D: the tenant lets the manager inspect the lift on a working day after being told at least three days ahead.
        116. Building D: the tenant has no changes made to the bicycle room unless the manager has agreed to them beforehand and in writing.
        117. A lost key costs the tenant 85 euros, and a new lock 240 euros.
        118. Building D: the tenant lets the manager inspect the windows on a working day after being told at least three days ahead.
        119. Building D: the tenant has no changes made to the smoke alarms unless the manager has agreed to them beforehand and in writing.
        120. Building D: the tenant keeps the oven clean and reports any damage to the manager without delay, by letter or by mail.
    told: ["85"]
    reference:
      - read_attachment: {file: file(house-rules.txt), find: key}
      - A lost key costs seen(85 euros).
