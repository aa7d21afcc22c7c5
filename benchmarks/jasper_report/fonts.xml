<fontFamilies>
  <fontFamily name="Inter">
    <normal>Inter-Regular.ttf</normal>
    <bold>Inter-SemiBold.ttf</bold>
    <pdfEncoding>Identity-H</pdfEncoding>
    <pdfEmbedded>true</pdfEmbedded>
  </fontFamily>
</fontFamilies>
